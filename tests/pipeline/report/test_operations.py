"""The Operations section's figures and charts. test_agreement.py holds its choice of lines to `best`."""

from playwright.sync_api import expect


def test_an_operation_goes_by_size_and_keeps_suites_apart(desktop, full):
    desktop.open(view="operations", op="matmul", dtype="bf16", gpu="H100 PCIe")
    best = full("best", "gemm", "--dtype", "bf16", "--gpu", "H100 PCIe", "--format", "json").json
    rows = desktop.cells(".cases")
    assert [row[:3] for row in rows] == [
        ["gemmk=512 m=512 n=512", "4.000 µs", "393 GB/s"],
        ["gemmk=1024 m=1024 n=1024", "9.000 µs", "699 GB/s"],
        ["gemmk=2048 m=2048 n=2048", "36.00 µs", "477 TFLOP/s"],
    ]
    assert [row[3] for row in rows] == [f"{line['leader_peak_share']:.1%}" for line in best]
    expect(desktop(".sweep .mark-symbol.role-mark path")).to_have_count(6)
    expect(desktop(".sweep .legend")).to_contain_text("nightly-tuning")
    expect(desktop("#command")).not_to_contain_text("libraries")

    desktop("#axis-m").fill("1024")
    desktop("#axis-m").press("Enter")
    assert desktop.cells(".cases") == rows[1:2]

    desktop("#choose-op").focus()
    desktop("#choose-op").select_option("rmsnorm")
    assert [row[0] for row in desktop.cells(".suites")] == ["007_rms_normsuite of 2 cases"] * 2
    expect(desktop(".cases")).not_to_contain_text("007_rms_norm")
    expect(desktop("#choose-op")).to_be_focused()

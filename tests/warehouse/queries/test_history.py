def test_an_implementations_next_run_is_no_new_leader_but_a_rival_that_passes_it_is(measured):
    leaders = measured.rows("SELECT benchmark, implementation FROM changes WHERE change = 'new_leader'")
    assert leaders == [("race", "theirs")]


def test_the_sample_is_not_new_again_after_an_import(house, tmp_path):
    house.fetch("pyc", sample=True, publish=False)
    (file := tmp_path / "ops.csv").write_text("name,time_us\npad,5\n")
    house.load(file, gpu="H100")
    assert house.rows("SELECT source, change FROM changes") == [("timings", "new")]

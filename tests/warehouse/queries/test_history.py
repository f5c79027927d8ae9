from made_up import write


def test_an_implementations_next_run_is_no_new_leader_but_a_rival_that_passes_it_is(house, tmp_path):
    for commit, mine_us in (("aaa1111", 10), ("bbb2222", 14)):
        table = f"name,implementation,time_us\nalone,mine,{mine_us}\nrace,mine,{mine_us}\nrace,theirs,12\n"
        file = write(tmp_path / f"{commit}.csv", table.encode())
        house("import", file, "--name", "main", "--host", "box", "--gpu", "Acme Q1", "--commit", commit)
    leaders = house.rows("SELECT benchmark, implementation FROM changes WHERE change = 'new_leader'")
    assert leaders == [("race", "theirs")]

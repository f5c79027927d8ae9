def test_an_implementations_next_run_is_no_new_leader_but_a_rival_that_passes_it_is(measured):
    leaders = measured.rows("SELECT benchmark, implementation FROM changes WHERE change = 'new_leader'")
    assert leaders == [("race", "theirs")]

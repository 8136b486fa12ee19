"""Each guard of the gate, taken out in turn."""

import pytest

from tests.support.mutation import Mutant, assert_current, lab  # noqa: F401


def guards(file, tests, *rows):
    """Rows of text, replacement and a test of `tests`. None as the replacement makes a condition false."""
    return [
        Mutant(f"office/{file}.py", text, "False" if new is None else new, f"tests/{tests}.py::test_{test}")
        for text, new, test in rows
    ]


OVERWRITTEN = "work_that_would_be_overwritten_is_named"
LAST_MOMENT = "a_branch_that_moves_in_the_last_moment_is_left_alone"
BUSY = "an_operation_under_way_on_the_branch_is_not_disturbed"
HALFWAY = "a_checkout_that_was_killed_halfway_is_finished"
PATCH_ID = "the_patch_id_counts_whitespace_binaries_and_modes_but_not_line_numbers"
CHANGED = "a_task_that_changes_after_it_was_shown_or_during_the_gate_does_not_land"
OFF_BRANCH = "work_that_is_not_on_the_tasks_branch_stops_the_merge"
OVERRIDDEN = "serious_findings_block_until_overridden_with_a_reason"
REQUIRED = "a_review_that_cannot_run_blocks_only_where_one_is_required"
LAST_LOOK = "the_task_is_read_once_more_just_before_the_base_moves"
COLLIDING = "the_users_colliding_edit_is_refused_before_the_check_and_after_it"
ALTERS = "a_check_that_alters_tracked_files_fails"

MUTANTS = [
    *guards(
        "git/branch_move",
        "git/test_branch_move",
        ("branch_ref(branch), new, old)", "branch_ref(branch), new)", LAST_MOMENT),
        ("repo.tip(branch) != old", None, "a_branch_that_has_moved_is_left_alone"),
        ("        require_movable(repo, branch, old, new)\n", "", OVERWRITTEN),
        (
            "files.update(checkout, old, new, dry_run=True)",
            "pass",
            "an_index_that_git_cannot_update_stops_the_move_before_it_begins",
        ),
        (
            "            _lock_index(checkout, new)\n",
            "            pass\n",
            "nobody_can_commit_while_the_index_is_behind",
        ),
        ("worktrees.operation_under_way(checkout)", None, BUSY),
        ("worktrees.branch_left_for_operation(checkout)", "None", BUSY),
        (
            "interrupted = _holds_lock(checkout, new)",
            "interrupted = True",
            "the_lock_of_another_git_is_respected",
        ),
        (
            "files.still_at(checkout, old, tip)",
            None,
            "the_checkout_is_finished_although_the_user_deleted_the_lock",
        ),
        ("return moved", "return True", "a_kill_before_the_branch_moved_only_needs_the_lock_gone"),
        ("made >= since", "True", "only_ref_locks_from_after_the_start_are_cleared"),
    ),
    *guards(
        "git/checkout",
        "git/test_branch_move",
        ("entry.path in modified or ", "", OVERWRITTEN),
        ("_edited_unseen(checkout, entry, index.get(entry.path))", None, OVERWRITTEN),
        ("staged.append(entry)", "pass", OVERWRITTEN),
        ("if entry.new_mode != ABSENT:", "if False:", OVERWRITTEN),
        (
            "_staged_obstacles(index.keys() - tracked, entries)",
            "[]",
            "a_file_that_is_only_in_the_index_is_in_the_way_too",
        ),
        ("new.startswith(file.read_bytes())", None, HALFWAY),
        (
            "new.startswith(file.read_bytes())",
            "True",
            "edits_made_after_the_kill_are_kept_on_top_of_the_change",
        ),
    ),
    *guards(
        "git/changes",
        "git/test_changes",
        (" or not _OBJECT_ID.fullmatch(tree)", "", "a_git_error_is_neither_an_empty_diff_nor_a_conflict"),
        ('b"\\n@@ " in section', "True", PATCH_ID),
        ('"-U1",', '"-U1", "-w",', PATCH_ID),
    ),
    *guards(
        "git/repo",
        "git/test_repo",
        ('not name.startswith("GIT_")', "True", "inherited_variables_do_not_point_git_elsewhere"),
        ("without_paperclip(source).items()", "source.items()", "git_gets_no_editor_prompt_or_token"),
    ),
    *guards(
        "git/replay",
        "git/test_replay",
        (
            "head if head_tree == tree else None",
            "head",
            "a_plain_merge_commit_is_straightened_and_one_with_edits_is_not_dropped",
        ),
        (
            "(original.signed or not sign)",
            "True",
            "signing_uses_the_users_key_and_never_asks_for_a_passphrase",
        ),
    ),
    *guards(
        "git/remotes",
        "git/test_remotes",
        (
            """f"--force-with-lease={ref}:{expected or ''}\"""",
            '"--force"',
            "a_push_sets_one_branch_and_only_while_it_is_where_it_was",
        ),
    ),
    *guards(
        "gate/refusals",
        "landing/test_merge",
        (
            "paths := [file.path for file in change.uncommitted]",
            "paths := []",
            "uncommitted_files_are_named_and_can_be_committed",
        ),
        ("if change.conflicts:", "if False:", "a_conflict_is_shown_early_and_refused"),
        ('task.status == "cancelled"', None, "a_task_with_no_change_or_a_cancelled_one_has_nothing_to_merge"),
        ("    require_settled(task, change)\n", "", OFF_BRANCH),
    ),
    *guards("keeper/asking", "landing/test_merge", ("options.tip not in (None, task.tip)", None, CHANGED)),
    *guards(
        "landing/land",
        "landing/test_merge",
        (
            "office.repo.tip(task.branch or office.branch_name(task.key)) != request.tip",
            None,
            f"{LAST_LOOK}[commit-changed]",
        ),
        ('task.status == "cancelled"', None, f"{LAST_LOOK}[cancel-changed]"),
        ("    require_idle(task)\n", "", f"{LAST_LOOK}[run-run-live]"),
        ("        require_landable(office, change)\n", "        pass\n", COLLIDING),
    ),
    *guards(
        "landing/land",
        "gate/test_check",
        (
            "not queue.claim(office, request, gated.commit)",
            None,
            "a_cancel_after_the_check_still_stops_the_landing",
        ),
    ),
    *guards(
        "gate/run",
        "landing/test_merge",
        (
            "candidate.recipe, candidate.commit, paths",
            "candidate.recipe, candidate.change.tip, paths",
            "the_commit_that_was_checked_lands_with_its_receipt",
        ),
    ),
    *guards(
        "landing/receipt",
        "landing/test_merge",
        (
            'replace(receipt.check, log="")',
            "receipt.check",
            "the_commit_that_was_checked_lands_with_its_receipt",
        ),
    ),
    *guards(
        "keeper/policy",
        "landing/test_merge",
        (
            "scene.attempts.get(request.id, 0) >= MOST_ATTEMPTS",
            "scene.attempts.get(request.id, 0) >= 3 * MOST_ATTEMPTS",
            "a_base_that_never_rests_is_given_up_on",
        ),
    ),
    *guards(
        "keeper/policy",
        "gate/test_check",
        (
            "elif run and not run.passed:",
            "elif False:",
            "an_ignored_file_in_the_tasks_worktree_cannot_make_it_pass",
        ),
    ),
    *guards(
        "keeper/policy",
        "gate/test_review",
        ("(facts.review.wants_reading and found.reviewed_at < request.at)", None, REQUIRED),
    ),
    *guards(
        "gate/recipe",
        "gate/test_check",
        ("= (script, helpers,", "= (helpers,", "a_pass_does_not_outlast_a_change_of_the_check"),
    ),
    *guards(
        "gate/check",
        "gate/test_check",
        ("if recipe.verify:", "if False:", "the_verify_command_counts_and_one_written_on_the_task_does_not"),
        (
            "place_check(office.folder, recipe.script, place)",
            '["sh", ".harness/check.sh"]',
            "a_change_cannot_weaken_its_own_gate",
        ),
        ("seal and (paths := seal.broken())", "(paths := [])", f"{ALTERS}[changed]"),
        (
            "if paths := seal.broken():",
            "if paths := []:",
            "a_checkout_that_is_not_the_manifests_bytes_is_not_checked",
        ),
    ),
    *guards(
        "gate/manifest",
        "gate/test_check",
        (
            "self._checkout, self._index)",
            'self._checkout, self._checkout.git_dir / "index")',
            f"{ALTERS}[hidden]",
        ),
        ("*self._differing(), ", "", "the_manifest_finds_an_edit_that_git_is_blind_to"),
    ),
    *guards(
        "gate/review_reading",
        "gate/test_review",
        ("bool(review.serious)", None, OVERRIDDEN),
        ('(self.required and review.verdict == "unavailable")', None, REQUIRED),
        (
            "None if self.stale else self.review",
            "self.review",
            "a_clean_rebase_keeps_a_review_and_any_edit_makes_it_stale",
        ),
    ),
    *guards(
        "gate/review",
        "gate/test_review",
        ("not require_utf8(reason).strip()", None, OVERRIDDEN),
        (
            "found.patch_id != changes.patch_id(repo, change.fork, change.tip)",
            None,
            "the_patch_id_decides_once_the_reviewed_commit_is_gone",
        ),
        (
            "replay.apply(repo, change.fork, found.fork, found.commit).tree == repo.tree(change.tip)",
            "True",
            "an_edit_that_only_moves_between_lines_that_look_alike_makes_it_stale",
        ),
        (
            "made = _keeping(earlier, made)",
            "pass",
            "a_reviewer_that_fails_does_not_wipe_out_earlier_findings",
        ),
    ),
    *guards(
        "gate/change",
        "landing/test_merge",
        ("if task.live_run:", "if False:", f"{LAST_LOOK}[run-run-live]"),
    ),
    *guards(
        "landing/clean_up",
        "landing/test_clean_up",
        (
            "_losses(office, present, tip, [receipt.tip])",
            None,
            "a_file_that_appears_during_the_landing_keeps_the_worktree",
        ),
        (
            "lost and lost != confirmed",
            "lost and not confirmed",
            "only_what_was_named_and_confirmed_is_deleted",
        ),
        ('None if task.status == "cancelled" else tip', "tip", "a_cancelled_tasks_branch_stays"),
    ),
    *guards(
        "landing/undo",
        "landing/test_undo",
        (
            "history.is_pushed(repo, receipt.before, receipt.commit)",
            None,
            "otherwise_it_is_reverted_and_can_be_merged_again[pushed]",
        ),
        ("if reverted.conflicts:", "if False:", "a_revert_that_conflicts_changes_nothing"),
    ),
    *guards(
        "landing/external_merges",
        "landing/test_external_merges",
        (
            "own = reflog.last_made_on(repo, branch)",
            "own = repo.tip(branch)",
            "what_only_looks_merged_is_not",
        ),
        ("is_new and repo.is_ancestor(own, branch_ref(name))", "is_new", "what_only_looks_merged_is_not"),
    ),
    *guards(
        "landing/rewrites",
        "landing/test_external_merges",
        (
            "repo.tree(moved.commit) != repo.tree(receipt.commit)",
            "False",
            "a_rebased_base_leaves_each_change_whole",
        ),
    ),
    *guards(
        "landing/pull_requests",
        "landing/test_pull_requests",
        ("(pushed and tip in pushed.commits)", "True", "someone_elses_commits_are_never_pushed_over"),
    ),
]


def test_the_mutants_fit_the_source():
    assert_current(MUTANTS)


@pytest.mark.full
@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_gate_without_this_guard_fails_a_test(lab, mutant):  # noqa: F811
    lab.assert_caught(mutant)

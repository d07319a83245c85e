# The GitHub App's manifest: the least that conclave needs. `conclave setup` adds the URLs.
name: conclave
description: AI reviewers take turns on a pull request, and turn one check green only when they agree.
public: false

default_permissions:
  # The conclave check run.
  checks: write
  # Read: diffs, the policy file, checkouts for reviewers, and push events.
  # Write: resolving a fixed finding's conversation, autofix branches and automerge.
  contents: write
  # Read: comment events, which carry commands even on pull requests. Write: filing a hunt's findings.
  issues: write
  # Merge group events, so that a queued pull request gets its check.
  merge_queues: read
  # Who is a maintainer, branch rules and renames. Every App has it.
  metadata: read
  # Read: pull requests and their reviews. Write: review comments, and opening a fix's pull request.
  pull_requests: write
  # Automerge waits for every commit status.
  statuses: read

# installation and installation_repositories always arrive, and GitHub refuses a manifest that lists them.
default_events:
  - check_run # "Re-run" on the check
  - check_suite # "Re-run all checks"
  - issue_comment # /conclave commands
  - merge_group # the check on a merge queue's commit
  - pull_request # opening, pushes, retargets, labels, drafts and closing
  - pull_request_review # a maintainer's "request changes"
  - pull_request_review_comment # replies to a finding, and commands in them
  - push # a changed policy file on the default branch, and a force-pushed base branch
  - repository # renames, transfers and a new default branch

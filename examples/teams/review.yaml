# A team file. From the repository's root:
#   teamrun run examples/teams/review.yaml --model offline --dir examples/teams/testdata/shop
#
# yaml-language-server: $schema=../../team/teamfile/schema.json

objective: Review the source code in this folder
constraints:
  - Cite each claim as path:line, with the line quoted.

context: smart # or a mapping, such as {strategy: smart, policy: shared}
limits: {steps: 60, time: 15m}

members:
  # These two need nothing, so they run side by side.
  - role: security
    instructions: Look in the code for injection, secrets and weak cryptography. Report the worst five.
    tools: &files [list_files, grep, read_file] # they only read, and only below --dir

  - role: reliability
    instructions: Look in the code for lost errors, crashes and missing timeouts. Report the worst five.
    tools: *files

  # No member needs this one, so its result is the team's answer.
  - role: writer
    instructions: Merge the findings into one review, worst first.
    tools: [read_file] # to check what it cites
    needs: [security, reliability] # it waits for them, and gets their results in full
    review: # it writes again until a reviewer approves
      instructions: Check that each cited line exists and says what the draft claims.
      tools: [read_file]
      rounds: 2

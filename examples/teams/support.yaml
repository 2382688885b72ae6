# A help desk to chat with. From the repository's root:
#   teamrun chat examples/teams/support.yaml --model offline
#
# yaml-language-server: $schema=../../team/teamfile/schema.json

members:
  # No member needs this one, so the conversation starts with it.
  - role: triage
    instructions: Find out what the customer needs.
    handoffs: [billing]

  - role: billing
    instructions: Settle charges and refunds.
    handoffs: [triage]
    on_call: true # it works only once the customer is handed to it

openapi: 3.1.0
info:
  title: A served agentteam
  version: 1.0.0
  description: |
    Runs go on without their clients. A caller sees only the runs of this team in its own scope; any other is 404.
    Besides the answers listed, any route may give 401 for wrong credentials, 403 for a browser's request from another
    origin with no bearer token, 413 for a body over the limit, and 503 while the server shuts down.
security:
  - bearer: []
paths:
  /runs:
    post:
      operationId: startRun
      summary: Start a run
      requestBody: { $ref: "#/components/requestBodies/Task" }
      responses:
        "202": { $ref: "#/components/responses/Accepted" }
        "400": { $ref: "#/components/responses/Refused" }
        "429": { $ref: "#/components/responses/Full" }
    get:
      operationId: listRuns
      summary: List the caller's runs, newest first
      parameters:
        - { name: label, in: query, description: "NAME=VALUE, as a client gave it. A run must have them all.", schema: { type: array, items: { type: string } } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
        - { name: after, in: query, description: The `next` of the page before., schema: { type: string } }
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
                  next: { type: string, description: Absent on the last page. }
        "400": { $ref: "#/components/responses/Refused" }
  /runs/{id}:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    get:
      operationId: getRun
      summary: Say where a run stands
      responses:
        "200":
          description: The object that teamrun prints with --json.
          content: { application/json: { schema: { $ref: "#/components/schemas/Run" } } }
        "404": { $ref: "#/components/responses/Unknown" }
    delete:
      operationId: deleteRun
      summary: Delete a run that is not in progress
      responses:
        "204": { description: It is gone. }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
  /runs/{id}/events:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    get:
      operationId: watchRun
      summary: Watch a run
      description: The stream stays open through a pause, and ends with the run. If it ends otherwise, connect again.
      parameters:
        - { name: Last-Event-ID, in: header, description: The number of the last event seen., schema: { type: integer, minimum: 0 } }
        - { name: after, in: query, description: "The same, for a request without that header.", schema: { type: integer, minimum: 0 } }
        - { name: live, in: query, description: Add the events that have no number., schema: { type: boolean, default: false } }
      responses:
        "200":
          description: Server-sent events, whose `id` is the number, `event` the kind, and `data` the JSON of an Event.
          content: { text/event-stream: { schema: { $ref: "#/components/schemas/Event" } } }
        "204": { description: "The run has ended, and every event has been seen." }
        "400": { $ref: "#/components/responses/Refused" }
        "404": { $ref: "#/components/responses/Unknown" }
        "429": { $ref: "#/components/responses/Full" }
  /runs/{id}/decisions:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    post:
      operationId: decide
      summary: Approve or deny a call, and let the run go on
      description: Sending the same decision again changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key, approve]
              additionalProperties: false
              properties:
                key: { type: string, description: The approval's. }
                approve: { type: boolean }
                reason: { type: string, description: The agent reads it if the call is denied. }
                always: { type: boolean, description: Allow this tool for the rest of the run. }
      responses:
        "202": { $ref: "#/components/responses/Accepted" }
        "400": { $ref: "#/components/responses/Refused" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "403": { $ref: "#/components/responses/Forbidden" }
  /runs/{id}/answers:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    post:
      operationId: answer
      summary: Answer or decline a question, and let the run go on
      description: A question is an approval that has `question`. Sending the same answer again changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key]
              additionalProperties: false
              properties:
                key: { type: string }
                number: { type: integer, default: 1, description: Which of the call's questions. }
                answer: { type: string }
                decline: { type: boolean, description: In the place of an answer. }
                reason: { type: string, description: Why it is declined. }
      responses:
        "202": { $ref: "#/components/responses/Accepted" }
        "400": { $ref: "#/components/responses/Refused" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
  /runs/{id}/report:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    get:
      operationId: getReport
      summary: The run's report, redacted
      responses:
        "200": { description: One page that needs no network., content: { text/html: { schema: { type: string } } } }
        "404": { $ref: "#/components/responses/Unknown" }
  /runs/{id}/cancel:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    post:
      operationId: cancelRun
      summary: Stop a run, which ends partial with its work so far
      responses:
        "202": { $ref: "#/components/responses/Accepted" }
        "404": { $ref: "#/components/responses/Unknown" }
  /runs/{id}/resume:
    parameters: [{ $ref: "#/components/parameters/Run" }]
    post:
      operationId: resumeRun
      summary: Go on with a run that failed, was cancelled, or waits for a tool
      responses:
        "202": { $ref: "#/components/responses/Accepted" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/Full" }
  /sessions/{id}/turns:
    parameters:
      - { name: id, in: path, required: true, description: Any name that the caller chooses., schema: { type: string } }
    post:
      operationId: takeTurn
      summary: Give a session its next message, or begin it
      description: A session is one run, which the other routes know by its run_id. Its last turn must have ended.
      requestBody: { $ref: "#/components/requestBodies/Task" }
      responses:
        "202":
          description: The turn has begun.
          content:
            application/json:
              schema:
                type: object
                required: [run_id, after]
                properties:
                  run_id: { type: string }
                  after: { type: integer, description: The number of the last event before this turn. }
        "400": { $ref: "#/components/responses/Refused" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/Full" }
    get:
      operationId: getTurns
      summary: The conversation so far, oldest first
      responses:
        "200":
          description: Each message and its answer.
          content:
            application/json:
              schema:
                type: object
                required: [run_id, turns]
                properties:
                  run_id: { type: string }
                  turns:
                    type: array
                    items:
                      type: object
                      properties:
                        number: { type: integer }
                        started: { type: string, format: date-time }
                        task: { type: string }
                        status: { $ref: "#/components/schemas/Status" }
                        output: { type: string }
                        error: { type: string }
                        answerer: { type: string }
        "404": { $ref: "#/components/responses/Unknown" }
  /scope:
    delete:
      operationId: deleteScope
      summary: Delete the caller's scope, with its facts, its budget and its runs of every team
      responses:
        "204": { description: It is gone. }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
  /mcp:
    post:
      operationId: mcp
      summary: The Model Context Protocol, over streamable HTTP
      responses:
        "200": { description: As that protocol says. }
  /a2a:
    post:
      operationId: a2a
      summary: A2A 1.0, over JSON-RPC
      responses:
        "200": { description: As that protocol says. }
  /.well-known/agent-card.json:
    get:
      operationId: getAgentCard
      summary: The team's A2A card
      responses:
        "200": { description: The card., content: { application/json: { schema: { type: object } } } }
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      responses:
        "200": { description: The file., content: { application/yaml: { schema: { type: object } } } }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: A program that embeds the handler may ask for something else. }
  parameters:
    Run: { name: id, in: path, required: true, schema: { type: string } }
  requestBodies:
    Task:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              task: { type: string, description: May be left out if the team has an objective. }
              images: { type: array, description: "PNG, JPEG, GIF or WebP.", items: { $ref: "#/components/schemas/Attachment" } }
              files: { type: array, description: PDFs., items: { $ref: "#/components/schemas/Attachment" } }
              labels:
                type: object
                description: Each is stored with "client." before its name, and has at most 512 bytes.
                maxProperties: 32
                additionalProperties: { type: string }
  responses:
    Accepted:
      description: It is saved. The run's events show what comes of it.
      content: { application/json: { schema: { type: object, required: [run_id], properties: { run_id: { type: string } } } } }
    Refused:
      description: The request is malformed.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Forbidden:
      description: It is for someone else to do.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Unknown:
      description: The caller has no such run.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Conflict:
      description: The run is not in a state for this.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Full:
      description: The server has as many runs or watchers as it takes.
      headers: { Retry-After: { schema: { type: integer } } }
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string }
    Attachment:
      type: object
      required: [data]
      properties:
        name: { type: string, description: Of a file only. }
        media_type: { type: string }
        data: { type: string, contentEncoding: base64 }
    Status:
      type: string
      enum: [pending, running, paused, done, partial, failed, skipped, omitted, stopped]
    Run:
      type: object
      required: [run_id, status, output, usage, agents]
      properties:
        run_id: { type: string }
        status: { type: string, enum: [running, paused, done, partial, failed] }
        output: { type: string }
        error: { type: string }
        missing: { type: array, items: { $ref: "#/components/schemas/Gap" } }
        usage: { $ref: "#/components/schemas/Usage" }
        agents: { type: array, items: { $ref: "#/components/schemas/Agent" } }
        approvals: { type: array, items: { $ref: "#/components/schemas/Approval" } }
        team: { type: string }
        scope: { type: string }
        turn: { type: integer, description: "In a session, the turn of which all the rest speaks." }
        holder: { type: string, description: The member that the conversation was last handed to. }
        handoffs:
          type: array
          items: { type: object, properties: { from: { type: string }, to: { type: string }, note: { type: string } } }
        earlier: { type: array, description: Only teamrun prints it., items: { $ref: "#/components/schemas/Run" } }
        started: { type: string, format: date-time }
    Agent:
      type: object
      properties:
        role: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        output: { type: string }
        error: { type: string }
        steps: { type: integer }
        compactions: { type: integer }
        compaction_reasons:
          type: array
          items: { type: object, properties: { reason: { type: string }, why: { type: string }, count: { type: integer } } }
        fetched_again: { type: integer }
        emergency_truncated: { type: boolean }
        citations: { type: array, items: { type: object, properties: { url: { type: string }, title: { type: string } } } }
        usage: { $ref: "#/components/schemas/Usage" }
    Usage:
      type: object
      properties:
        input_tokens: { type: integer }
        cached_tokens: { type: integer }
        output_tokens: { type: integer }
        cost_usd: { type: [number, "null"], description: Null if a price is unknown. }
    Approval:
      type: object
      properties:
        key: { type: string }
        role: { type: string }
        tool: { type: string }
        arguments: { type: string, description: Exactly what the tool would be given. }
        preview: { type: string, description: "The tool's account of the call, such as a diff." }
        question: { type: string, description: Set if it waits for an answer. }
        number: { type: integer, description: "Which of the call's questions, from 1." }
        waits_for: { type: string, description: "Who is to decide or answer, if not the user." }
    Gap:
      type: object
      properties:
        role: { type: string }
        work: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        error: { type: string }
    Event:
      type: object
      description: The approval and the run's output are exact. All other text is redacted.
      required: [kind, run_id, time]
      properties:
        number: { type: integer, description: "From 1. Absent from text, retry and warning." }
        kind:
          type: string
          description: Ignore a kind that you do not know.
          examples: [run_started, started, reply, tool_called, approval_needed, decided, tool_finished, handed_off, compacted, finished, run_paused, run_suspended, run_finished, text, retry, warning]
        run_id: { type: string }
        time: { type: string, format: date-time }
        turn: { type: integer, description: "Of the session, in the event that begins it." }
        agent: { type: string }
        step: { type: integer, description: "Which of the agent's replies, from 1." }
        text: { type: string, description: "A reply or a fragment of one, a call's arguments or result, an answer, or a decision's reason." }
        call_id: { type: string, description: "The same in all events of a call, and the key of its approval." }
        tool: { type: string }
        failed: { type: boolean }
        approval: { $ref: "#/components/schemas/Approval" }
        approved: { type: boolean }
        status: { $ref: "#/components/schemas/Status" }
        output: { type: string }
        error: { type: string }
        usage: { $ref: "#/components/schemas/Usage" }
        compaction: { type: object }

package wiretest

// ClaudeSaysHello holds the events of a short reply on the Messages API.
var ClaudeSaysHello = []string{
	`{"type":"message_start","message":{"usage":{"input_tokens":12}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hello."}}`,
	`{"type":"content_block_stop","index":0}`,
	`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":3}}`,
	`{"type":"message_stop"}`,
}

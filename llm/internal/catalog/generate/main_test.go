package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func wheelOf(entries string) fstest.MapFS {
	return fstest.MapFS{
		"litellm-9.9.dist-info/licenses/LICENSE": {Data: []byte("The terms.")},
		dataFile:                                 {Data: []byte("{" + entries + "}")},
	}
}

func TestGenerateConvertsTextModelsAndKeepsTheLicence(t *testing.T) {
	entries := []string{`"gpt-9": {"litellm_provider": "openai", "mode": "responses", "max_input_tokens": 1000, "max_output_tokens": 100, "supports_reasoning": true,
		"input_cost_per_token": 3e-7, "input_cost_per_token_priority": 7.5e-7, "output_cost_per_token": 2e-6, "input_cost_per_token_above_272k_tokens": 6e-7,
		"output_cost_per_token_above_272k_tokens": 3e-6, "input_cost_per_token_above_272k_tokens_flex": 1},
		"gpt-image": {"litellm_provider": "openai", "mode": "image_generation", "max_input_tokens": 1000}`}
	for i, id := range []string{"gpt-8", "claude-a", "v/claude-a", "us.anthropic.claude-a", "gemini/gemini-9", "deepseek-v9", "grok-9", "glm-9", "kimi-k9", "mistral-x-latest"} {
		entries = append(entries, fmt.Sprintf(`%q: {"litellm_provider": %q, "mode": "chat", "max_input_tokens": %d}`, id, sources[i].provider, i+1))
	}
	dir := t.TempDir()
	if err := generate(wheelOf(strings.Join(entries, ",")), dir); err != nil {
		t.Fatal(err)
	}
	code, _ := os.ReadFile(filepath.Join(dir, "models.go"))
	for _, want := range []string{"litellm-9.9", `{"gpt-9", 1000, 0, 100, true, Price{0.3, 0.3, 0, 2, 272000, 2, 1.5, 2.5, 0}}`, `{"claude-a", 2, `, `{"gemini-9", 5, `} {
		if !strings.Contains(string(code), want) || strings.Contains(string(code), "gpt-image") {
			t.Errorf("want %s and no image model in:\n%s", want, code)
		}
	}
	if licence, _ := os.ReadFile(filepath.Join(dir, "LICENSE.litellm")); string(licence) != "The terms." {
		t.Errorf("the licence is %q", licence)
	}
}

func TestGenerateRefusesACatalogueOfAnotherShape(t *testing.T) {
	if err := generate(wheelOf(`"gpt-9": {"provider": "openai"}`), t.TempDir()); err == nil {
		t.Error("an empty table was written")
	}
}

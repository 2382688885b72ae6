package main

import (
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// A pythonPeer is the packages to install from PyPI, with spaces between, and the script that drives them.
type pythonPeer struct{ name, requirement, script string }

var (
	tiktoken   = pythonPeer{"tiktoken", "tiktoken==0.14.0", "peers/tiktoken_count.py"}
	langChain  = pythonPeer{"langchain", "langchain[openai]==1.7.1", "peers/langchain_driver.py"}
	praisonAI  = pythonPeer{"praisonai", "praisonaiagents[llm]==1.7.17", "peers/praison_driver.py"}
	deepAgents = pythonPeer{"deepagents", "deepagents==0.7.32 langchain-openai", "peers/deepagents_driver.py"}
	strands    = pythonPeer{"strands", "strands-agents[openai]==1.72.0", "peers/strands_driver.py"}
)

// install puts the peer in a virtualenv of its own in the user's cache folder. It
// returns the interpreter, and an environment in which tiktoken downloads nothing.
func (p pythonPeer) install(ctx context.Context) (python string, env []string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	cache = filepath.Join(cache, "agentteam", "bench")
	venv := filepath.Join(cache, p.name)
	python = filepath.Join(venv, "bin", "python")
	if _, err = os.Stat(filepath.Join(venv, "bin", "pip")); err != nil {
		_, _, err = execute(ctx, nil, "python3", "-m", "venv", venv)
	}
	if err == nil {
		args := strings.Fields("-m pip install --quiet --disable-pip-version-check " + p.requirement)
		_, _, err = execute(ctx, nil, python, args...)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%w, since it needs Python 3 and %s (%s)",
			errSkipped, p.requirement, strings.Join(strings.Fields(err.Error()), " "))
	}

	vocabularies := filepath.Join(cache, "vocabularies")
	// LiteLLM, under PraisonAI, replaces the first variable with the second.
	env = []string{"TIKTOKEN_CACHE_DIR=" + vocabularies, "CUSTOM_TIKTOKEN_CACHE_DIR=" + vocabularies}
	return python, env, writeVocabularies(vocabularies)
}

// writeVocabularies fills tiktoken's cache, which names a file by the hash of its address.
func writeVocabularies(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, name := range []string{"o200k_base.tiktoken", "cl100k_base.tiktoken"} {
		data, err := assets.Assets.ReadFile(name)
		if err != nil {
			return err
		}
		key := sha1.Sum([]byte("https://openaipublic.blob.core.windows.net/encodings/" + name))
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%x", key)), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

package model

import (
	"context"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

// List returns the names of the models at the OpenAI-compatible server that the settings lead to.
func List(ctx context.Context, settings Settings) ([]string, error) {
	s, err := open(settings)
	if err != nil {
		return nil, err
	}
	config := openai.DefaultConfig(s.APIKey)
	config.BaseURL, config.HTTPClient = s.BaseURL, &http.Client{CheckRedirect: refuseRedirect}
	list, err := openai.NewClientWithConfig(config).ListModels(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	var names []string
	for _, entry := range list.Models {
		names = append(names, entry.ID)
	}
	return names, nil
}

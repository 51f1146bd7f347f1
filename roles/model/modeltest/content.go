package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/flow/flow/roles/model"
)

// content is a message's body in any of the protocols: a string, or a list of parts.
type content []part

type part struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	ImageURL json.RawMessage `json:"image_url"`
	Source   model.Image     `json:"source"`

	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	Content   content         `json:"content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) message(role model.Role) model.Message {
	message := model.Message{Role: role}
	var texts []string
	for _, p := range c {
		var image struct{ URL string }
		if json.Unmarshal(p.ImageURL, &image) == nil || json.Unmarshal(p.ImageURL, &image.URL) == nil {
			mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(image.URL, "data:"), ";base64,")
			data, _ := base64.StdEncoding.DecodeString(encoded)
			message.Images = append(message.Images, model.Image{MediaType: mediaType, Data: data})
		} else if p.Type == "image" {
			message.Images = append(message.Images, p.Source)
		} else if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	message.Text = strings.Join(texts, "\n")
	return message
}

// add appends a message, or adds it to the system prompt.
func (r *Request) add(message model.Message) {
	if message.Role == "system" || message.Role == "developer" {
		r.System = strings.TrimPrefix(r.System+"\n"+message.Text, "\n")
	} else {
		r.Messages = append(r.Messages, message)
	}
}

// function is a tool or a call of one, in OpenAI's protocols.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Arguments   string          `json:"arguments"`
}

func (f function) tool() model.Tool {
	return model.Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters}
}

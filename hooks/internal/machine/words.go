package machine

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// Words are what the person has said. They go with the conversation from one work tree to another.
type Words struct {
	// Prompts are oldest first. Said counts them, with those that were dropped for length.
	Prompts []string `json:"prompts,omitempty"`
	Said    int      `json:"said,omitempty"`
	// OpenPrompts is how many of the latest have not been dealt with.
	OpenPrompts int `json:"open_prompts,omitempty"`
	// Added is how many of them came during the turn, after the one that began it.
	Added int   `json:"added,omitempty"`
	Pause Pause `json:"pause,omitzero"`
	// Agreed are the agent's latest offers to which the person said yes.
	Agreed []Offer `json:"agreed,omitempty"`
}

// An Offer is a quotation of the agent, with the number of the prompt that answered it.
type Offer struct {
	Text   string `json:"text"`
	Answer int    `json:"answer"`
}

// A Pause is the person's order not to block. The zero value is none.
type Pause struct {
	Scope Scope `json:"scope,omitempty"`
	// By says how it was given, for the record.
	By string `json:"by,omitempty"`
}

// A Scope is how long a pause lasts.
type Scope string

// The scopes. Off ends a pause.
const (
	ForTurn         Scope = "turn"
	ForConversation Scope = "conversation"
	Off             Scope = "off"
)

// Paused is that order.
type Paused Pause

func (e Paused) apply(s *State, _ Trees) Step {
	if s.Pause = Pause(e); e.Scope == Off {
		s.Pause = Pause{}
	}
	return Nothing
}

// IsPaused reports whether the person has ordered that nothing is blocked.
func (w Words) IsPaused() bool { return w.Pause.Scope != "" }

// taskLimit is the length past which a task keeps only its first prompt and its latest ones.
const taskLimit = 128 << 10

func (w *Words) add(prompt string) {
	w.Prompts, w.Said, w.OpenPrompts = with(w.Prompts, prompt), w.Said+1, w.OpenPrompts+1
	for len(w.Prompts) > 2 && len(w.Task()) > taskLimit {
		w.Prompts = slices.Delete(w.Prompts, 1, 2)
	}
}

func join(texts ...string) string { return strings.TrimSpace(strings.Join(texts, "\n\n")) }

// Task is all that the person has said.
func (w Words) Task() string { return join(w.Prompts...) }

const maxAgreed = 8

var (
	assent = lazy.Regexp(`(?i)^\W*(?:y|yes|yep|yeah|yup|ok|okay|sure|fine|agreed|go ahead|go for it|do it|do that|please do|sounds good|lgtm)\b`)
	demur  = lazy.Regexp(`(?i)\b(?:but|no|not|except|keep|leave|instead)\b|n['’]t\b`)
)

// agree keeps an offer if the latest prompt says yes to it.
func (w *Words) agree(offer string) {
	answer, _, _ := strings.Cut(w.LatestPrompt(), ". ")
	if offer != "" && assent().MatchString(answer) && !demur().MatchString(answer) {
		w.Agreed = with(w.Agreed[max(0, len(w.Agreed)+1-maxAgreed):], Offer{offer, w.Said})
	}
}

// Permits is the task with the offers that were agreed to. Those are not the person's words: they excuse an edit, and neither clear nor demand one.
func (w Words) Permits() string {
	var texts []string
	for i, prompt := range w.Prompts {
		for _, offer := range w.Agreed {
			if i > 0 && offer.Answer == w.Said-len(w.Prompts)+i+1 {
				texts = append(texts, offer.Text)
			}
		}
		texts = append(texts, prompt)
	}
	return join(texts...)
}

// LatestPrompt is "" if there is none.
func (w Words) LatestPrompt() string { return join(w.Prompts[max(0, len(w.Prompts)-1):]...) }

// TurnTask is what was asked in this turn.
func (w Words) TurnTask() string { return join(w.Prompts[max(0, len(w.Prompts)-1-w.Added):]...) }

// OpenTask is what is still being asked: the latest prompt, and those before it since work was last reported done.
// Without this, one "make the tests pass" would hold the agent to every failure for the rest of the conversation.
func (w Words) OpenTask() string {
	last := max(0, len(w.Prompts)-1)
	earlier := w.Prompts[max(0, min(last, len(w.Prompts)-w.OpenPrompts)):last]
	return join(append(slices.DeleteFunc(slices.Clone(earlier), isInquiry), w.LatestPrompt())...)
}

var inquiry = lazy.Regexp(`(?i)^(?:(?:wait|hold on|hang on|stop|sorry|btw|hm+|ok|so|but|quick question)[,:.!]* )*(?:(?:why|what|where|which|who|when|how|is|are|does)\b(?:[^?.!\n]|[.!]\S)*\?|explain\b(?:[^?.!,\n]|[.!]\S)*\.?)$`)

// isInquiry reports whether a prompt is one sentence that asks to be told something.
func isInquiry(prompt string) bool {
	lower := strings.ToLower(prompt)
	suggests := slices.ContainsFunc([]string{"why not", "why don", "how about", "what about", "what if"}, func(start string) bool { return strings.Contains(lower, start) })
	return !suggests && inquiry().MatchString(prompt)
}

package wire

import (
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
)

func TestAReplyThatIsWrittenReadsTheSame(t *testing.T) {
	sent := Reply{Text: "Héllo.", Thinking: "Hm.", Calls: []Call{{"1", "a", `{"x":1.0}`}, {"2", "a", `{"y":"é"}`}},
		Usage: &evidence.Usage{InputTokens: 100, OutputTokens: 7, CacheReadTokens: 60, CacheWriteTokens: 30}}
	for _, api := range []API{Chat, Responses, Messages} {
		for _, stream := range []bool{false, true} {
			body := httptest.NewRecorder()
			WriteReply(body, Request{API: api, Stream: stream, WithUsage: true}, sent)
			arrived := ParseReply(api, body.Body.Bytes())
			got := arrived.Reply()
			if got.Thinking = sent.Thinking; !reflect.DeepEqual(got, sent) || !arrived.Finished || !arrived.Closed || arrived.Gapped {
				t.Errorf("%s, stream %v: got %+v, %+v from %+v", api, stream, got, got.Usage, arrived)
			}
		}
		body := httptest.NewRecorder()
		WriteReply(body, Request{API: api, Stream: true}, Reply{Text: "Half", Cut: true})
		if arrived := ParseReply(api, body.Body.Bytes()); arrived.Finished || arrived.Closed {
			t.Errorf("%s: a cut stream is taken for a whole one", api)
		}
	}
}

func TestOnlyTheFirstOfSeveralChoicesCounts(t *testing.T) {
	body := strings.Join([]string{`data: {"choices":[{"index":0,"delta":{"content":"a"}}]}`,
		`data: {"choices":[{"index":1,"delta":{"content":"b"}}]}`, `data: {"choices":[{"index":0,"finish_reason":"stop"}]}`}, "\n\n")
	if arrived := ParseReply(Chat, []byte(body)); arrived.Reply().Text != "a" || !arrived.Finished {
		t.Errorf("got %+v", arrived.Reply())
	}
}

func TestAPieceOfAnUnknownBlockIsNoticed(t *testing.T) {
	if !ParseReply(Messages, []byte(`data: {"type":"content_block_delta","index":3,"delta":{"partial_json":"{"}}`)).Gapped {
		t.Error("the stream is taken to be whole")
	}
}

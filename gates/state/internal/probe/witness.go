package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/flow/flow/gates/state/internal/cell"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/textfile"
)

const (
	witnessTimeout = 8 * time.Second
	maxBody        = 16 << 20
)

// Witness checks a request that is not for the database.
func Witness(ctx context.Context, request jsonv.Value) Outcome {
	if kind := request.Get("kind").Text; kind != "http_witness" {
		return Unchecked("STATE_WITNESS_NOT_SUPPORTED", kind+" is not supported")
	}
	method, assertions := cmp.Or(request.Get("method").Text, http.MethodGet), request.Get("assertions").Items
	status, body, err := fetch(ctx, method, request.Get("url").Text, len(assertions) > 0)
	if err != nil {
		// The URL may hold a token, and the step's request shows it masked.
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		return Unchecked("HTTP_WITNESS_NETWORK_ERROR", "the witness gave no answer: "+err.Error())
	}
	o := Outcome{Status: Verified, Evidence: jsonv.Obj(jsonv.Int(int64(status)).As("httpStatus"))}
	if want, _ := request.Get("expectedStatus").Integer(); int64(status) != cmp.Or(want, http.StatusOK) {
		o.Status, o.Code, o.Message = Inconsistent, "HTTP_WITNESS_STATUS_MISMATCH", "the witness answered with another status"
		o.Expected, o.Observed = fmt.Sprintf("status %d", cmp.Or(want, http.StatusOK)), fmt.Sprintf("status %d", status)
		return o
	}
	document, err := jsonv.Parse(strings.TrimPrefix(body, "\ufeff"))
	for _, assertion := range assertions {
		pointer, want := assertion.Get("jsonPointer").Text, assertion.Get("value")
		switch found := document.At(pointer); {
		case err != nil:
			o.Observed = "a body that is not JSON"
		case found.Kind == jsonv.Missing:
			o.Observed = "nothing at " + pointer
		case !cell.FromJSON(found).Equals(want):
			o.Observed = pointer + " = " + show(found)
		default:
			continue
		}
		o.Status, o.Code, o.Message = Inconsistent, "HTTP_WITNESS_ASSERTION_MISMATCH", "the witness answered with another value"
		o.Field, o.Expected = pointer, pointer+" = "+show(want)
		break
	}
	return o
}

func fetch(ctx context.Context, method, address string, needBody bool) (status int, body string, err error) {
	ctx, cancel := context.WithTimeout(ctx, witnessTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Accept", "application/json, */*")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	if !needBody {
		return response.StatusCode, "", nil
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(data) > maxBody {
		err = textfile.TooLarge("its body", maxBody)
	}
	return response.StatusCode, string(data), err
}

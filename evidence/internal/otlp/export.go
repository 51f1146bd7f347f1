package otlp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/version"
)

// An Exporter sends spans to one receiver.
type Exporter struct {
	// Timeout limits one export, retries included.
	Timeout  time.Duration
	address  *url.URL
	protocol string
	headers  map[string]string
	resource []Attribute
	client   *http.Client
}

const (
	httpProtobuf = "http/protobuf"
	httpJSON     = "http/json"
	grpc         = "grpc"
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func setting(name string) string {
	return cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_"+name), variable("OTEL_EXPORTER_OTLP_"+name))
}

// FromEnvironment reads the standard variables. It returns nil if they ask for no export.
func FromEnvironment() (*Exporter, error) {
	exporters := strings.ToLower(variable("OTEL_TRACES_EXPORTER"))
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || exporters == "none" || exporters == "" && setting("ENDPOINT") == "" {
		return nil, nil
	} else if exporters != "" && !strings.Contains(exporters, "otlp") {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; set it to otlp or none", exporters)
	}
	e := &Exporter{protocol: strings.ToLower(cmp.Or(setting("PROTOCOL"), httpProtobuf)), headers: pairs(setting("HEADERS")), Timeout: 10 * time.Second}
	if e.protocol != httpProtobuf && e.protocol != httpJSON && e.protocol != grpc {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; set it to http/protobuf, http/json or grpc", e.protocol)
	}
	if ms, err := strconv.Atoi(setting("TIMEOUT")); err == nil && ms > 0 {
		e.Timeout = time.Duration(ms) * time.Millisecond
	}
	resource := map[string]string{"service.name": "flow", "service.version": version.String()}
	maps.Copy(resource, pairs(variable("OTEL_RESOURCE_ATTRIBUTES")))
	resource["service.name"] = cmp.Or(variable("OTEL_SERVICE_NAME"), resource["service.name"])
	e.resource = lists.Map(slices.Sorted(maps.Keys(resource)), func(key string) Attribute { return String(key, resource[key]) })
	if err := cmp.Or(e.findAddress(), e.connect()); err != nil {
		return nil, err
	}
	return e, nil
}

// pairs reads "key=value,key=value", with percent-encoded values.
func pairs(list string) map[string]string {
	found := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			decoded, _ := url.PathUnescape(strings.TrimSpace(value))
			found[strings.TrimSpace(key)] = cmp.Or(decoded, strings.TrimSpace(value))
		}
	}
	return found
}

func (e *Exporter) findAddress() (err error) {
	address := cmp.Or(setting("ENDPOINT"), "http://localhost:4318")
	if e.protocol == grpc {
		address = cmp.Or(setting("ENDPOINT"), "http://localhost:4317")
		if bare := !strings.Contains(address, "://"); bare && strings.EqualFold(setting("INSECURE"), "true") {
			address = "http://" + address
		} else if bare {
			address = "https://" + address
		}
	}
	if e.address, err = url.Parse(address); err != nil || e.address.Host == "" || e.address.Scheme != "http" && e.address.Scheme != "https" {
		return errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is no URL; write it as in http://localhost:4318")
	}
	if e.protocol == grpc {
		e.address.Path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	} else if variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		e.address = e.address.JoinPath("v1/traces")
	}
	return nil
}

func (e *Exporter) connect() error {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}, Protocols: &http.Protocols{}, IdleConnTimeout: time.Minute}
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetHTTP1(e.protocol != grpc)
	transport.Protocols.SetUnencryptedHTTP2(e.protocol == grpc)
	if path := setting("CERTIFICATE"); path != "" {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if pem, _ := os.ReadFile(path); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE names %s, which is no readable PEM certificate", path)
		}
	}
	if path := setting("CLIENT_CERTIFICATE"); path != "" {
		pair, err := tls.LoadX509KeyPair(path, setting("CLIENT_KEY"))
		if err != nil {
			return fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and its key: %w", err)
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	// A redirect would carry the headers, which are often keys, to another host.
	e.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return nil
}

// Export sends spans, and tries again while the receiver says that it is busy.
func (e *Exporter) Export(ctx context.Context, spans []Span) error {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	encoded := request(e.resource, spans)
	body, contentType := encoded.proto, "application/x-protobuf"
	switch e.protocol {
	case httpJSON:
		body, contentType = []byte(encoded.json), "application/json"
	case grpc:
		body, contentType = append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(body))), body...), "application/grpc"
	}
	for pause := 100 * time.Millisecond; ; pause *= 3 {
		busy, err := e.post(ctx, contentType, body)
		if err == nil {
			return nil
		} else if !busy || pause > time.Second {
			return fmt.Errorf("%s: %w", e.address.Host, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (e *Exporter) post(ctx context.Context, contentType string, body []byte) (busy bool, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.address.String(), bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	for name, value := range e.headers {
		request.Header.Set(name, value)
	}
	if request.Header.Set("Content-Type", contentType); e.protocol == grpc {
		request.Header.Set("TE", "trailers")
	}
	response, err := e.client.Do(request)
	if err != nil {
		// The wrapper repeats the address, which may hold a key.
		return false, cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, 1<<20))
	if code := response.StatusCode; code/100 != 2 {
		return code == http.StatusTooManyRequests || code >= http.StatusBadGateway && code <= http.StatusGatewayTimeout, fmt.Errorf("the receiver answered %s", response.Status)
	}
	const grpcOK, grpcUnavailable = "0", "14"
	if status := cmp.Or(response.Trailer.Get("Grpc-Status"), response.Header.Get("Grpc-Status")); e.protocol == grpc && status != grpcOK {
		return status == grpcUnavailable, fmt.Errorf("the receiver answered with gRPC status %q", status)
	}
	return false, nil
}

// Package loopback keeps web pages away from the servers that flow starts on this machine.
package loopback

import (
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Refusal says why a request must not be served, or is empty. A browser names the site in Origin
// or, if the site's name has been pointed at this machine, in Host.
func Refusal(r *http.Request) string {
	name := (&url.URL{Host: r.Host}).Hostname()
	if !strings.EqualFold(name, "localhost") && !net.ParseIP(name).IsLoopback() {
		return "this server answers only to localhost and to loopback addresses"
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return "this server does not answer other sites"
	}
	return ""
}

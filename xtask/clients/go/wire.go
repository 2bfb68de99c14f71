package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// wire remembers every exchange, since client-go falls back silently to JSON and to plain lists.
type wire struct {
	mutex     sync.Mutex
	exchanges []string
}

func (w *wire) matching(part string) (found []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, exchange := range w.exchanges {
		if strings.Contains(exchange, part) {
			found = append(found, exchange)
		}
	}
	return found
}

type tap struct {
	next http.RoundTripper
	wire *wire
}

func (t tap) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		t.wire.mutex.Lock()
		defer t.wire.mutex.Unlock()
		exchange := fmt.Sprint(request.Method, " ", request.URL, " ", response.Proto, " ", response.Header.Get("Content-Type"))
		t.wire.exchanges = append(t.wire.exchanges, exchange)
	}
	return response, err
}

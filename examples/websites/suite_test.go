package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	pollInterval = 100 * time.Millisecond
	pollTimeout  = 30 * time.Second
)

// k8s is the manager's client, as in many suites. It writes to the server, and reads from the manager's caches.
var k8s client.Client

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	if err := runSuite(m); err != nil {
		log.Fatal(err)
	}
}

func runSuite(m *testing.M) (err error) {
	environment := &envtest.Environment{
		CRDDirectoryPaths:     []string{"config/crd"},
		WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{"config/webhook"}},
	}
	config, err := environment.Start()
	if err != nil {
		return fmt.Errorf("starting envtest, which needs KUBEBUILDER_ASSETS: %w", err)
	}
	defer func() { err = errors.Join(err, environment.Stop()) }()

	hooks := environment.WebhookInstallOptions
	serving := webhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir}
	manager, err := newManager(config, serving, "0")
	if err != nil {
		return err
	}
	k8s = manager.GetClient()

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- manager.Start(ctx) }()
	defer func() {
		cancel()
		err = errors.Join(err, <-stopped)
	}()

	if err := poll(func() error { return manager.GetWebhookServer().StartedChecker()(nil) }); err != nil {
		return err
	}
	m.Run()
	return nil
}

// poll returns nil once check does, or else its last error.
func poll(check func() error) (last error) {
	timedOut := wait.PollUntilContextTimeout(context.Background(), pollInterval, pollTimeout, false,
		func(context.Context) (bool, error) {
			last = check()
			return last == nil, nil
		})
	return errors.Join(timedOut, last)
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, poll(check))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWebsite(name, body string) *Website {
	return &Website{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: WebsiteSpec{Body: body}}
}

// An example operator: it serves the page of each Website with a Deployment.
package main

import (
	"errors"
	"flag"
	"log"

	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func main() {
	var serving webhook.Options
	flag.StringVar(&serving.Host, "webhook-host", "", "the address to serve the webhooks on (default all)")
	flag.IntVar(&serving.Port, "webhook-port", webhook.DefaultPort, "the port to serve the webhooks on")
	health := flag.String("health", ":8081", "the address to serve /readyz on")
	flag.Parse()
	ctrl.SetLogger(funcr.New(func(name, entry string) { log.Println(name, entry) }, funcr.Options{}))

	manager, err := newManager(ctrl.GetConfigOrDie(), serving, *health)
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func newManager(config *rest.Config, serving webhook.Options, health string) (ctrl.Manager, error) {
	manager, err := ctrl.NewManager(config, ctrl.Options{
		WebhookServer:          webhook.NewServer(serving),
		HealthProbeBindAddress: health,
		Metrics:                metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return nil, err
	}
	return manager, errors.Join(
		ctrl.NewControllerManagedBy(manager).
			For(&Website{}).
			Owns(&corev1.ConfigMap{}).
			Owns(&appsv1.Deployment{}).
			Complete(reconciler{manager.GetClient()}),
		ctrl.NewWebhookManagedBy(manager, &Website{}).
			WithDefaulter(websiteWebhook{}).
			WithValidator(websiteWebhook{}).
			Complete(),
		manager.AddReadyzCheck("webhooks", manager.GetWebhookServer().StartedChecker()),
	)
}

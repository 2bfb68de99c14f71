// Command clients-go does a controller's ordinary work with client-go, and fails on any surprise.
//
// It builds its typed clients as the generated clientset does, because importing that would compile every
// API group.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

type cluster struct {
	config      *rest.Config
	namespace   string
	wire        *wire
	configMaps  *gentype.ClientWithList[*corev1.ConfigMap, *corev1.ConfigMapList]
	deployments *gentype.Client[*appsv1.Deployment]
}

func main() {
	log.SetFlags(log.Lshortfile)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	c := connect(os.Getenv("KUBECONFIG"), os.Args[1])
	writes(ctx, c)
	pages(ctx, c)
	informers(ctx, c)
	for _, exchange := range c.wire.matching("") {
		expect("protobuf over HTTP/2 in "+exchange, strings.Contains(exchange, "HTTP/2.0 "+runtime.ContentTypeProtobuf), true)
	}
}

func connect(kubeconfig, namespace string) *cluster {
	c := &cluster{config: must(clientcmd.BuildConfigFromFlags("", kubeconfig)), namespace: namespace, wire: &wire{}}
	c.config.QPS = -1
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{next, c.wire} })

	scheme := runtime.NewScheme()
	check(corev1.AddToScheme(scheme))
	check(appsv1.AddToScheme(scheme))
	parameters := runtime.NewParameterCodec(scheme)
	group := func(path string, version schema.GroupVersion) rest.Interface {
		config := rest.CopyConfig(c.config)
		config.APIPath, config.GroupVersion = path, &version
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		return must(rest.RESTClientFor(config))
	}
	c.configMaps = gentype.NewClientWithList("configmaps", group("/api", corev1.SchemeGroupVersion), parameters,
		namespace, empty[corev1.ConfigMap], empty[corev1.ConfigMapList], gentype.PrefersProtobuf[*corev1.ConfigMap]())
	c.deployments = gentype.NewClient("deployments", group("/apis", appsv1.SchemeGroupVersion), parameters,
		namespace, empty[appsv1.Deployment], gentype.PrefersProtobuf[*appsv1.Deployment]())
	return c
}

func empty[T any]() *T { return new(T) }

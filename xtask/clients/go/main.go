// Command clients-go does a controller's ordinary work with client-go, and fails on any surprise.
//
// It builds its typed clients as the generated clientset does, because importing that would compile every
// API group.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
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

func empty[T any]() *T { return new(T) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect[T any](what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		check(log.Output(2, fmt.Sprintf("%s: got %v, want %v", what, got, want)))
		os.Exit(1)
	}
}

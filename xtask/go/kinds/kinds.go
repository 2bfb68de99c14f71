// Package kinds lists the Go types of what a default API server serves.
package kinds

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// Kind is a type that can be a whole request or response.
type Kind struct {
	schema.GroupVersionKind
	Type reflect.Type
}

// Scheme knows every kind that All returns.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme, apiregistrationv1.AddToScheme)
	utilruntime.Must(groups.AddToScheme(scheme))
	scheme.AddKnownTypes(metav1.SchemeGroupVersion,
		&metav1.APIGroup{}, &metav1.APIGroupList{}, &metav1.APIResourceList{}, &metav1.APIVersions{},
		&metav1.DeleteOptions{}, &metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadataList{},
		&metav1.Status{}, &metav1.Table{},
	)
	return scheme
}

// All returns the kinds of the served group versions, in a stable order.
// Those that every group shares appear once, in meta.k8s.io.
func All(served []string) []Kind {
	shared := reflect.TypeFor[metav1.Status]().PkgPath()
	internal := []string{"List", "PodStatusResult", "RangeAllocation", "SerializedReference"}
	var all []Kind
	for name, goType := range Scheme().AllKnownTypes() {
		if goType.PkgPath() == shared && name.Group != metav1.GroupName {
			continue
		}
		// The eviction subresource still takes its old version.
		isOldEviction := goType == reflect.TypeFor[policyv1beta1.Eviction]()
		if !slices.Contains(served, name.GroupVersion().String()) && name.Group != metav1.GroupName && !isOldEviction {
			continue
		}
		isQuery := strings.HasSuffix(name.Kind, "Options") && name.Group == corev1.GroupName
		if !isQuery && !slices.Contains(internal, name.Kind) {
			all = append(all, Kind{name, goType})
		}
	}
	slices.SortFunc(all, func(a, b Kind) int { return strings.Compare(a.String(), b.String()) })
	return all
}

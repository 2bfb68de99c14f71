package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

var groupVersion = schema.GroupVersion{Group: "websites.example.com", Version: "v1"}

func init() {
	clientgoscheme.Scheme.AddKnownTypes(groupVersion, &Website{}, &WebsiteList{})
	metav1.AddToGroupVersion(clientgoscheme.Scheme, groupVersion)
}

// Website is one page, and the pods that serve it.
type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WebsiteSpec   `json:"spec"`
	Status WebsiteStatus `json:"status,omitzero"`
}

type WebsiteSpec struct {
	// Title is the Website's name unless it is given.
	Title string `json:"title,omitempty"`
	Body  string `json:"body"`
}

type WebsiteStatus struct {
	// PublishedGeneration is the generation whose page is in the ConfigMap.
	PublishedGeneration int64              `json:"publishedGeneration,omitempty"`
	Conditions          []metav1.Condition `json:"conditions,omitempty"`
}

type WebsiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Website `json:"items"`
}

func (site *Website) DeepCopyObject() runtime.Object {
	clone := *site
	site.ObjectMeta.DeepCopyInto(&clone.ObjectMeta)
	clone.Status.Conditions = slices.Clone(site.Status.Conditions)
	return &clone
}

func (list *WebsiteList) DeepCopyObject() runtime.Object {
	clone := WebsiteList{TypeMeta: list.TypeMeta, ListMeta: *list.ListMeta.DeepCopy()}
	for _, site := range list.Items {
		clone.Items = append(clone.Items, *site.DeepCopyObject().(*Website))
	}
	return &clone
}

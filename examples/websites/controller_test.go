package main

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This test is wrong on purpose. The page is written before the status, so it looks safe to read once the status
// is there. But each kind has a cache of its own, and the ConfigMaps' may be behind the Websites'.
func TestAnEditIsPublished_AssumingFreshCaches(t *testing.T) {
	site := createAndEdit(t, "hasty")
	eventually(t, func() error { return checkPublished(t, site) })
	must(t, checkPage(t, site))
}

// The correction: wait for the very object that is read.
func TestAnEditIsPublished_WaitingForThePage(t *testing.T) {
	site := createAndEdit(t, "patient")
	eventually(t, func() error { return checkPublished(t, site) })
	eventually(t, func() error { return checkPage(t, site) })
}

func TestAWebsiteIsReadyOnceItsServerIs(t *testing.T) {
	site := newWebsite("served", "hello")
	must(t, k8s.Create(t.Context(), site))
	key, server := client.ObjectKeyFromObject(site), &appsv1.Deployment{}
	eventually(t, func() error { return k8s.Get(t.Context(), key, server) })

	// envtest has no controllers, so the test plays the Deployment's.
	server.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	must(t, k8s.Status().Update(t.Context(), server))
	eventually(t, func() error {
		err := k8s.Get(t.Context(), key, site)
		if err == nil && !meta.IsStatusConditionTrue(site.Status.Conditions, "Ready") {
			return fmt.Errorf("the conditions are %v", site.Status.Conditions)
		}
		return err
	})
}

func createAndEdit(t *testing.T, name string) *Website {
	t.Helper()
	site := newWebsite(name, "first")
	must(t, k8s.Create(t.Context(), site))
	eventually(t, func() error { return checkPage(t, site) })
	must(t, k8s.Patch(t.Context(), site, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"body":"second"}}`))))
	return site
}

func checkPublished(t *testing.T, site *Website) error {
	seen := &Website{}
	err := k8s.Get(t.Context(), client.ObjectKeyFromObject(site), seen)
	if err == nil && seen.Status.PublishedGeneration != site.Generation {
		return fmt.Errorf("generation %d is published, not %d", seen.Status.PublishedGeneration, site.Generation)
	}
	return err
}

func checkPage(t *testing.T, site *Website) error {
	page := &corev1.ConfigMap{}
	err := k8s.Get(t.Context(), client.ObjectKeyFromObject(site), page)
	if err == nil && !strings.HasSuffix(page.Data[pageKey], site.Spec.Body) {
		return fmt.Errorf("the page is %q, which lacks %q", page.Data[pageKey], site.Spec.Body)
	}
	return err
}

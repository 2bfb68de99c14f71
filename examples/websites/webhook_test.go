package main

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestTheTitleDefaultsToTheName(t *testing.T) {
	site := newWebsite("untitled", "hello")
	must(t, k8s.Create(t.Context(), site))
	if site.Spec.Title != "untitled" {
		t.Fatalf("the title is %q", site.Spec.Title)
	}
}

func TestAScriptIsRefused(t *testing.T) {
	err := k8s.Create(t.Context(), newWebsite("scripted", "<script>alert(1)</script>"))
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "may not have a script") {
		t.Fatalf("the answer is %v", err)
	}
}

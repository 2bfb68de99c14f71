package main

import (
	"context"
	"errors"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// websiteWebhook gives a Website its title, and keeps scripts out of it.
type websiteWebhook struct{}

func (websiteWebhook) Default(_ context.Context, site *Website) error {
	if site.Spec.Title == "" {
		site.Spec.Title = site.Name
	}
	return nil
}

func (websiteWebhook) ValidateCreate(_ context.Context, site *Website) (admission.Warnings, error) {
	if strings.Contains(strings.ToLower(site.Spec.Body), "<script") {
		return nil, errors.New("spec.body may not have a script element")
	}
	return nil, nil
}

func (hook websiteWebhook) ValidateUpdate(ctx context.Context, _, site *Website) (admission.Warnings, error) {
	return hook.ValidateCreate(ctx, site)
}

func (websiteWebhook) ValidateDelete(context.Context, *Website) (admission.Warnings, error) {
	return nil, nil
}

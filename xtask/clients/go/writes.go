package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// writes takes a Deployment through its life.
func writes(ctx context.Context, c *cluster) {
	labels := map[string]string{"app": "web"}
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("0.5")}
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	web.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
	web.Spec.Template.Labels = labels
	_, err := c.deployments.Create(ctx, web, metav1.CreateOptions{})
	expect("a pod with no containers is invalid", errors.IsInvalid(err), true)
	expect("its cause", err.(*errors.StatusError).ErrStatus.Details.Causes[0].Field, "spec.template.spec.containers")

	web.Spec.Template.Spec.Containers = []corev1.Container{
		{Name: "web", Image: "web:1", Resources: corev1.ResourceRequirements{Limits: limits}},
	}
	created := must(c.deployments.Create(ctx, web, metav1.CreateOptions{}))
	expect("default replicas", *created.Spec.Replicas, 1)
	expect("default surge", created.Spec.Strategy.RollingUpdate.MaxSurge.String(), "25%")
	expect("canonical quantity", created.Spec.Template.Spec.Containers[0].Resources.Limits.Cpu().String(), "500m")
	expect("read back", must(c.deployments.Get(ctx, "web", metav1.GetOptions{})), created)
	expect("an update that changes nothing", must(c.deployments.Update(ctx, created, metav1.UpdateOptions{})), created)
	_, err = c.deployments.Create(ctx, web, metav1.CreateOptions{})
	expect("a second create", errors.IsAlreadyExists(err), true)

	changed := created.DeepCopy()
	*changed.Spec.Replicas = 0
	changed = must(c.deployments.Update(ctx, changed, metav1.UpdateOptions{}))
	expect("zero survives protobuf", *changed.Spec.Replicas, 0)
	_, err = c.deployments.Update(ctx, created, metav1.UpdateOptions{})
	expect("a stale update", errors.IsConflict(err), true)

	changed.Status.ObservedGeneration = changed.Generation
	changed = must(c.deployments.UpdateStatus(ctx, changed, metav1.UpdateOptions{}))
	expect("generations", []int64{changed.Generation, changed.Status.ObservedGeneration}, []int64{2, 2})

	sidecar := []byte(`{"spec": {"template": {"spec": {"containers": [{"name": "log", "image": "log:1"}]}}}}`)
	changed = must(c.deployments.Patch(ctx, "web", types.StrategicMergePatchType, sidecar, metav1.PatchOptions{}))
	expect("containers merge by name", len(changed.Spec.Template.Spec.Containers), 2)

	scale := []byte(`{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 3}}`)
	_, err = c.deployments.Patch(ctx, "web", types.ApplyPatchType, scale, metav1.PatchOptions{FieldManager: "scaler"})
	expect("applying another manager's field", errors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict), true)

	err = c.deployments.Delete(ctx, "web", *metav1.NewRVDeletionPrecondition(created.ResourceVersion))
	expect("a stale delete", errors.IsConflict(err), true)
	check(c.deployments.Delete(ctx, "web", *metav1.NewPreconditionDeleteOptions(string(created.UID))))
	_, err = c.deployments.Get(ctx, "web", metav1.GetOptions{})
	expect("after the delete", errors.IsNotFound(err), true)
}

package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

func (c *cluster) createConfigMap(ctx context.Context, name, set string) {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"set": set}}
	must(c.configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{}))
}

// pages reads a list two objects at a time.
func pages(ctx context.Context, c *cluster) {
	names := []string{"page-a", "page-b", "page-c", "page-d", "page-e"}
	for _, name := range names {
		c.createConfigMap(ctx, name, "paged")
	}
	reader := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.configMaps.List(ctx, options)
	})
	var read []string
	paged := metav1.ListOptions{LabelSelector: "set=paged", Limit: 2}
	check(reader.EachListItem(ctx, paged, func(item runtime.Object) error {
		read = append(read, item.(*corev1.ConfigMap).Name)
		return nil
	}))
	expect("paged names", read, names)
	expect("pages", len(c.wire.matching("limit=2")), 3)

	paged.Limit = 0
	check(c.configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, paged))
	expect("left after deleting the collection", len(must(c.configMaps.List(ctx, paged)).Items), 0)
}

// informers follows the same changes with a typed informer and a metadata-only one.
func informers(ctx context.Context, c *cluster) {
	c.createConfigMap(ctx, "before", "watched")
	resource := corev1.SchemeGroupVersion.WithResource("configmaps")
	onlyMetadata := must(metadata.NewForConfig(c.config)).Resource(resource).Namespace(c.namespace)
	streams := []<-chan string{
		inform(ctx, &corev1.ConfigMap{}, c.configMaps.Watch),
		inform(ctx, &metav1.PartialObjectMetadata{}, onlyMetadata.Watch),
	}
	expect("streaming lists", len(c.wire.matching("sendInitialEvents=true")), len(streams))

	patch := func(name, body string) {
		must(c.configMaps.Patch(ctx, name, types.MergePatchType, []byte(body), metav1.PatchOptions{}))
	}
	c.createConfigMap(ctx, "unseen", "other")
	c.createConfigMap(ctx, "after", "watched")
	patch("after", `{"data": {"key": "value"}}`)
	patch("before", `{"metadata": {"labels": {"set": "other"}}}`)
	check(c.configMaps.Delete(ctx, "after", metav1.DeleteOptions{}))

	for _, events := range streams {
		for _, want := range []string{"add before", "add after", "update after", "delete before", "delete after"} {
			select {
			case got := <-events:
				expect("event", got, want)
			case <-ctx.Done():
				panic("no event " + want)
			}
		}
	}
}

// inform returns a synced informer's events. It may not list, so it syncs only by a streaming list.
func inform(ctx context.Context, example runtime.Object, start cache.WatchFuncWithContext) <-chan string {
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			panic("the informer fell back to a plain list")
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = "set=watched"
			return start(ctx, options)
		},
	}, example, 0, cache.Indexers{})
	events := make(chan string, 16)
	note := func(verb string, object any) { events <- fmt.Sprint(verb, " ", object.(metav1.Object).GetName()) }
	must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { note("add", object) },
		UpdateFunc: func(_, object any) { note("update", object) },
		DeleteFunc: func(object any) { note("delete", object) },
	}))
	go informer.RunWithContext(ctx)
	expect("synced", cache.WaitForCacheSync(ctx.Done(), informer.HasSynced), true)
	return events
}

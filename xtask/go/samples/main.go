// Command samples prints generated objects of every built-in kind, one JSON line each, together with what
// Kubernetes' own decoders and encoders make of them. Its arguments are the served group versions.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	strictjson "sigs.k8s.io/json"

	"shakedown/xtask/kinds"
)

type object = map[string]any

type sample struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Input      object `json:"input"`
	// Error is why the input cannot be decoded. If it can, the other fields are set.
	Error   string   `json:"error,omitempty"`
	Unknown []string `json:"unknown,omitempty"`
	// Stored is the object after a trip through protobuf, and Protobuf its encoding.
	Stored   runtime.Object `json:"stored,omitempty"`
	Protobuf []byte         `json:"protobuf,omitempty"`
}

var (
	scheme = kinds.Scheme()
	codec  = protobuf.NewSerializer(scheme, scheme)
)

func main() {
	seed := flag.Uint64("seed", 1, "what the objects are generated from")
	objects := flag.Int("objects", 20, "how many objects of each kind")
	flag.Parse()
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	output := json.NewEncoder(os.Stdout)
	for _, kind := range kinds.All(flag.Args()) {
		// A table has no protobuf form.
		if kind.Kind == "Table" {
			continue
		}
		for range *objects {
			for _, input := range g.inputs(kind) {
				if err := output.Encode(observe(kind, input)); err != nil {
					log.Fatal(err)
				}
			}
		}
	}
}

// inputs returns a well-formed object, a disturbed copy, and for some kinds texts with a syntax of their own.
func (g generator) inputs(kind kinds.Kind) []object {
	generated := reflect.New(kind.Type)
	g.fill(generated.Elem(), 0)
	text := must(json.Marshal(generated.Interface()))
	parse := func() (parsed object) {
		must(strictjson.UnmarshalStrict(text, &parsed))
		return parsed
	}
	inputs := []object{parse()}
	if disturbed, isObject := g.disturb(parse()).(object); isObject {
		inputs = append(inputs, disturbed)
	}
	for range 50 {
		switch kind.Kind {
		case "ResourceQuota":
			inputs = append(inputs, object{"spec": object{"hard": object{"cpu": g.quantity()}}})
		case "Secret":
			inputs = append(inputs, object{"data": object{"key": g.text("AAQRz+/==\n-", 9)}})
		case "Lease":
			inputs = append(inputs, object{"spec": object{"renewTime": g.timestamp()}})
		case "Job":
			inputs = append(inputs, object{"status": object{"startTime": g.timestamp()}})
		}
	}
	return inputs
}

func observe(kind kinds.Kind, input object) sample {
	result := sample{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Input: input}
	input["apiVersion"], input["kind"] = result.APIVersion, result.Kind
	decoded := reflect.New(kind.Type).Interface().(runtime.Object)
	unknown, err := strictjson.UnmarshalStrict(must(json.Marshal(input)), decoded, strictjson.DisallowUnknownFields)
	if err != nil {
		result.Error = err.Error()
		return result
	}
	for _, field := range unknown {
		result.Unknown = append(result.Unknown, field.(strictjson.FieldError).FieldPath())
	}
	result.Stored = must(runtime.Decode(codec, must(runtime.Encode(codec, decoded))))
	result.Stored.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	// Empty bytes that JSON leaves out would still show in protobuf, so encode what the JSON tells.
	told := reflect.New(kind.Type).Interface().(runtime.Object)
	must(strictjson.UnmarshalStrict(must(json.Marshal(result.Stored)), told))
	result.Protobuf = must(runtime.Encode(codec, told))
	return result
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

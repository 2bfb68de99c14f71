package main

import (
	"fmt"
	"log"
	"os"
	"reflect"
)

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

// Command etcd is the store behind the real API server. conda-forge's etcd is too old to
// report watch progress on request, without which the server refuses streaming lists.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() {
	etcdmain.Main(os.Args)
}

module github.com/pir/pir/core/internal/kernel/gen

go 1.26.0

require (
	github.com/mmcloughlin/avo v0.6.0
	github.com/pir/pir v0.0.0
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)

replace github.com/pir/pir => ../../../..

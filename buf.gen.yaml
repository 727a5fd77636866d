version: v2
clean: true
plugins:
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go-vtproto]
    out: gen
    opt: [paths=source_relative, features=marshal+size+unmarshal_unsafe]
    exclude_types: [accrual.plugin.v1]

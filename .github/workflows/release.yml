# Builds the compile form on each system, tests that very file, and only then publishes.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04, ci: "true", tests: tests/e2e }
          - { target: linux-arm64, runner: ubuntu-24.04-arm, ci: "", tests: tests/e2e }
          # The other end-to-end tests follow processes through /proc.
          - target: darwin-x64
            runner: macos-15-intel
            ci: ""
            tests: tests/e2e/scripts_test.ts tests/e2e/plugins_test.ts tests/e2e/*mcp_test.ts
          - target: darwin-arm64
            runner: macos-15
            ci: ""
            tests: tests/e2e/scripts_test.ts tests/e2e/plugins_test.ts tests/e2e/*mcp_test.ts
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task build --format compile --target ${{ matrix.target }}
      - name: Check that the tag is the version
        run: test "$(dist/satchel-${{ matrix.target }} --version)" = "satchel ${GITHUB_REF_NAME#v}"
      # Only Linux on x64 has Landlock and a browser both. Elsewhere, what lacks them is skipped.
      - run: CI=${{ matrix.ci }} deno task test ${{ matrix.tests }}
        env:
          SATCHEL_TEST_EXECUTABLE: dist/satchel-${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes satchel-* plugin-host.*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

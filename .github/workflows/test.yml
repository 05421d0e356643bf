# Each platform builds its own zips, so that they carry the compiled engine, and tests one inside Blender.
name: Build and test

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  zip:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, route: wheel }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, route: debian } # PyPI has no bpy for it
          - { platform: windows-x64, runner: windows-2022, route: wheel }
          - { platform: macos-arm64, runner: macos-15, route: wheel }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the libraries that bpy links to
        if: matrix.platform == 'linux-x64'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq libgl1 libegl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1
      - name: Let bubblewrap enter Debian's Blender
        if: matrix.route == 'debian'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint
        if: matrix.platform == 'linux-x64'
        run: python dev.py test --only lint
      - name: Test the engine
        run: python dev.py test --only engine
      - name: Test the zip in Blender
        run: python dev.py test --only blender --route ${{ matrix.route }}
      - name: Build the zips
        run: |
          python build.py --python-version 3.11
          python build.py --python-version 3.13
      - uses: actions/upload-artifact@v4
        with:
          name: bsde_blender-${{ matrix.platform }}
          path: dist/*.zip
          if-no-files-found: error

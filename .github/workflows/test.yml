# One machine builds the one zip. Every platform then tests that zip, in the oldest and newest Blender that it has.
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

defaults:
  run:
    shell: bash

jobs:
  zip:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python dev.py test --only lint
      - run: python build.py
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  engine:
    name: engine on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2022, macos-15]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python dev.py test --only engine

  blender:
    name: Blender ${{ matrix.blender }} on ${{ matrix.runner }}
    needs: zip
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2022, blender: "4.2.0", python: "3.11", route: wheel }
          - { runner: windows-2022, blender: "5.3", python: "3.13", route: wheel }
          # Earlier wheels for Windows on ARM need numpy 1, which PyPI does not have for it.
          - { runner: windows-11-arm, blender: "5.1.0", python: "3.13", route: wheel }
          - { runner: windows-11-arm, blender: "5.3", python: "3.13", route: wheel }
          - { runner: macos-15-intel, blender: "4.2.0", python: "3.11", route: wheel }
          - { runner: macos-15-intel, blender: "4.5", python: "3.11", route: wheel }
          - { runner: macos-15, blender: "4.2.0", python: "3.11", route: wheel }
          - { runner: macos-15, blender: "5.3", python: "3.13", route: wheel }
          - { runner: ubuntu-24.04, blender: "4.2.0", python: "3.11", route: wheel }
          - { runner: ubuntu-24.04, blender: "5.3", python: "3.13", route: wheel }
          # PyPI has no bpy for Linux on ARM.
          - { runner: ubuntu-24.04-arm, blender: "4.3", python: "3.11", route: debian }
          - { runner: ubuntu-24.04-arm, blender: "5.2", python: "3.11", route: debian }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Install the libraries that bpy links to
        if: matrix.runner == 'ubuntu-24.04'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq libgl1 libegl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1
      - name: Let bubblewrap enter Debian's Blender
        if: matrix.route == 'debian'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: python dev.py test --only blender --zip dist/*.zip --blender ${{ matrix.blender }} --route ${{ matrix.route }}

  # A release goes to GitHub Pages, which then is the repository that Blender gets updates from.
  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [engine, blender]
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: actions/upload-pages-artifact@v3
        with:
          path: dist
      - uses: actions/deploy-pages@v4

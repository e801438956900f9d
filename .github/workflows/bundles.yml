# Builds every bundle and keeps it with the run. docs/installing.md says what to enter when starting it.
name: Bundles

on:
  workflow_dispatch:
    inputs:
      cpu-index:
        description: The index address that PyTorch's install instructions give for the CPU
        required: true
      cuda-index:
        description: The index address that PyTorch's install instructions give for CUDA
        required: true

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle runs on systems no older than its builder.
        os: [ubuntu-24.04, windows-2022, macos-15]
        device: [cpu, cuda]
        exclude:
          - {os: macos-15, device: cuda}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install Qt's libraries and the proof's tools
        if: runner.os == 'Linux'
        run: |
          read -ra qt_libraries < <(python -c '
          from muse_app.system_libraries import ALWAYS_NEEDED, NEEDED_FOR_X11
          print(*(names[0] for names in (ALWAYS_NEEDED | NEEDED_FOR_X11).values()))')
          sudo apt-get update
          sudo apt-get install --yes "${qt_libraries[@]}" fonts-dejavu-core \
            dbus desktop-file-utils gnome-keyring iproute2 netpbm poppler-utils xdotool xvfb
      - name: Install torch for the device
        if: runner.os != 'macOS'
        env:
          INDEX: ${{ matrix.device == 'cuda' && inputs.cuda-index || inputs.cpu-index }}
        run: |
          grep -o '"torch==.*"' pyproject.toml | tr -d '"' > torch.txt
          python -m pip install --requirement torch.txt --index-url "$INDEX"
      - name: Install MUSE
        run: python -m pip install --editable ".[bundle]"

      - name: Build the full edition
        run: python packaging/build.py full
      - name: Build the Checker
        if: matrix.device == 'cpu'
        run: python packaging/build.py checker

      - name: Run the demo from the full edition
        run: cd dist/muse-full-*/ && ./muse-app demo
      - name: Prove both editions
        if: runner.os == 'Linux' && matrix.device == 'cpu'
        run: sudo packaging/prove.sh dist/muse-full-*.tar.gz dist/muse-checker-*.tar.gz dist/proof

      - uses: actions/upload-artifact@v4
        with:
          name: muse-${{ runner.os }}-${{ matrix.device }}
          compression-level: 0
          if-no-files-found: error
          path: |
            dist/*.tar.gz
            dist/*.zip
            dist/*.sha256
            dist/proof/

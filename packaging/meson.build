prefix = get_option('prefix')
datadir = get_option('datadir')

install_headers('../include/depthwire.h')
import('pkgconfig').generate(
  libdepthwire,
  description: 'Depth and colour from a Kinect on another machine, or a recording',
)

# These come from the command's --help, so a cross build without an emulator goes without.
if meson.can_run_host_binaries()
  custom_target(
    'help',
    input: 'from_help.py',
    output: ['depthwire.1', 'depthwire', '_depthwire', 'depthwire.fish'],
    command: [import('python').find_installation(), '@INPUT@', depthwire, '@OUTPUT@'],
    install: true,
    install_dir: [get_option('mandir') / 'man1', datadir / 'bash-completion/completions',
                  datadir / 'zsh' / (prefix == '/usr' ? 'vendor-completions' : 'site-functions'),
                  datadir / 'fish/vendor_completions.d'],
  )
endif

# The JavaScript package, as a folder that npm can install.
if is_variable('wasm')
  js_folder = datadir / 'depthwire/js'
  install_subdir('../client/js', install_dir: js_folder, strip_directory: true,
                 exclude_files: ['messages.d.ts', 'tsconfig.json'])
  custom_target(input: wasm, output: 'depthwire.wasm', command: ['cp', '@INPUT@', '@OUTPUT@'],
                install: true, install_dir: js_folder, install_mode: 'rw-r--r--')
endif

# udev and systemd look under /usr/lib and /usr/local/lib, whatever the library folder is.
install_data('60-depthwire.rules', install_dir: 'lib/udev/rules.d')
install_data('depthwire.sysusers', rename: 'depthwire.conf', install_dir: 'lib/sysusers.d')
configure_file(input: 'depthwire.service.in', output: 'depthwire.service',
               configuration: {'bindir': prefix / get_option('bindir')},
               install_dir: 'lib/systemd/system')

tools_sources = [
  'bench/clip.c',
  'bench/codecs.c',
  'bench/experiments.c',
  'bench/fidelity.c',
  'bench/jpegls_peer.c',
  'bench/jxl_peer.c',
  'bench/library_peers.c',
  'bench/loopback.c',
  'bench/peer.c',
  'bench/pipeline.c',
  'bench/program.c',
  'bench/program_peers.c',
  'bench/report.c',
  'bench/transform_dct.c',
  'bench/transform_dwt.c',
  'bench/transform_trial.c',
  'bench/transforms.c',
  'bench/trial.c',
  'bench/trvl.c',
  'bench/vpx_peer.c',
  'cli/command.c',
  'cli/console.c',
  'cli/device.c',
  'cli/help.c',
  'cli/sink_options.c',
  'cli/source_options.c',
  'cli/transfer.c',
  'commands/bench.c',
  'commands/discover.c',
  'commands/doctor.c',
  'commands/export.c',
  'commands/filter.c',
  'commands/info.c',
  'commands/measure.c',
  'commands/publish.c',
  'commands/record.c',
  'commands/run.c',
  'commands/serve.c',
  'commands/token.c',
  'commands/view.c',
  'commands/view_browser.c',
  'doctor/checks.c',
  'doctor/realsense.c',
  'doctor/sysfs.c',
  'doctor/usb.c',
  'measure/crowd.c',
  'measure/report.c',
  'measure/tally.c',
  'picture/coefficients.c',
  'picture/frame.c',
  'picture/picture.c',
]

subdir('bench/gpu')

tools_uses = [server, discovery, bench_transforms, gpu, zstd, fftw]
# These are loaded only when `bench` gets to them, so only their headers are used here.
foreach library : [jxl, charls]
  tools_uses += library.partial_dependency(compile_args: true)
endforeach
tools_library = static_library('tools', tools_sources, dependencies: tools_uses, kwargs: layer)
tools = declare_dependency(link_with: tools_library, dependencies: tools_uses)

# What the two viewers share. It needs no graphics library: see shell.h.
embed = find_program('embed.py')

scene_shaders = custom_target(
  output: 'shaders.h',
  input: files(
    'shaders/cloud.frag', 'shaders/flat.frag', 'shaders/flat.vert', 'shaders/points.vert',
    'shaders/prelude.glsl', 'shaders/shapes.frag', 'shaders/shapes.vert', 'shaders/surface.vert',
  ),
  command: [embed, '@OUTPUT@', '@INPUT@'],
)
scene_sources = files(
  'actions.c', 'bar.c', 'camera.c', 'chooser.c', 'controls.c', 'gauges.c', 'input.c', 'keys.c',
  'meter.c', 'orbit.c', 'overlays.c', 'picture.c', 'player.c', 'render.c', 'sketch.c',
  'snapshot.c', 'viewer.c', 'viewport.c',
)
scene = declare_dependency(
  link_with: static_library('scene', scene_sources, scene_shaders, dependencies: proto,
                            build_by_default: false),
)

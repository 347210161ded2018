viewer_uses = []
viewer_found = true
foreach name, version : {'sdl2': '>=2.0.18', 'SDL2_ttf': '>=2.0.18', 'fontconfig': '>=2', 'glesv2': '>=3'}
  used = dependency(name, version: version, required: get_option('viewer'), include_type: 'system')
  viewer_uses += used
  viewer_found = viewer_found and used.found()
endforeach

if viewer_found
  executable(
    'depthwire-view', 'events.c', 'feed.c', 'feeds.c', 'gpu.c', 'labels.c', 'window.c',
    meson.project_source_root() / 'tools/viewer_main.c',
    dependencies: [scene, tools] + viewer_uses, install: true,
  )
endif

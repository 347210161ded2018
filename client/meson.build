libdepthwire = shared_library(
  'depthwire', link_whole: [source_library, proto_library, common_library], dependencies: sources,
  version: '1.0.0', install: with_command,
)
subdir('python')

web_assets = []
if with_command
  subdir('freenect')
  subdir('viewer/scene')
  if websockets.found()
    subdir('web')
  endif
endif
if web_assets.length() == 0
  websockets = absent
endif

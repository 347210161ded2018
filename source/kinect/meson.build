kinect_sources = ['pairer.c']
kinect_sources += freenect.found() ? ['capture.c', 'device.c', 'driver.c'] : ['absent.c']

kinect_uses = [sources, freenect]
kinect_library = static_library('kinect', kinect_sources, dependencies: kinect_uses, kwargs: layer)
kinect = declare_dependency(link_with: kinect_library, dependencies: kinect_uses)

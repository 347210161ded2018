python_wanted = parts == 'python' ? true : get_option('python')
python = import('python').find_installation(required: python_wanted)
if python.found() and python.dependency(required: python_wanted).found()
  subdir('depthwire')
  if with_command
    subdir('depthwire.egg-info')
  endif
endif

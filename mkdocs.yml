site_name: camplan_ros
site_dir: build/manual
use_directory_urls: false  # so that it opens from a folder
strict: true
theme: {name: readthedocs, highlightjs: false}
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
nav:
  - index.md
  - Start: [install.md, drone.md, wheels.md, gazebo.md]
  - Tasks:
      - missions.md
      - following.md
      - maps.md
      - nav2.md
      - sensors.md
      - hardware.md
      - troubleshooting.md
      - tools.md
      - simulator.md
      - planning.md
      - camera.md
      - walkers.md
  - Reference: [safety.md, topics.md, parameters.md, python.md, performance.md, architecture.md, papers.md]

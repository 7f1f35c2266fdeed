# Every key of a walker's scene: camplan walk examples/walk.yaml
# Metres. A place is [x, y], on the terrace that is there. Only `start`, `goal` and `ground` are required, and
# any entry may have a `name`. An outline may not cross itself. A scene may be 1 km across, with 2,000 corners,
# 200 hills, 200 barriers, 100 trees, and 30 each of ladders, bridges and caves. A walk may take 15 minutes.
# A body keeps half its diagonal, and 5 cm, from every wall and edge.
version: 1
start: [1, 3]
goal: [19, 3]
ground: [[0, 0], [20, 0], [20, 6], [0, 6]]   # its outline, at height 0

hills:                  # layers from the bottom up, each inside the one below; heights count from the ground
  - name: ridge
    layers:
      - {height: 1.5, outline: [[8, 0], [11, 0], [11, 6], [8, 6]]}
      - {height: 2.5, outline: [[9, 4], [10, 4], [10, 6], [9, 6]]}
ladders:                # from one terrace to another; it leans on the edge between them. `width` is 0.5
  - {from: [7.6, 1], to: [8.5, 1]}
bridges:                # over water or a gap; or stairs, at up to 45°
  - {from: [3.8, 3], to: [5.2, 3], width: 0.8}
  - {from: [10.5, 1], to: [14, 1], width: 1}
caves:                  # straight and level, from one side of a hill to the other
  - {name: tunnel, from: [8, 3], to: [11, 3], width: 1, height: 1.2}
trees:                  # `shade` and `trunk` (0.15) are radii, and `headroom` is the height of the lowest branch
  - {at: [16, 4], shade: 1.5, headroom: 1.7}
barriers:               # never crossed, but by a bridge that clears them. `height` is 1; at 0 it is water
  - {name: river, outline: [[4, 0], [5, 0], [5, 6], [4, 6]], height: 0}
  - {line: [[16, 0], [16, 2]], thickness: 0.1}   # a wall; with one place, a post

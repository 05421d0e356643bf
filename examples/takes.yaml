# An Open Job Description template that bakes one take of a shot for each seed. To run it on this machine:
#     openjd run takes.yaml -p Shot=shot.blend -p Seeds=1-20 -p Folder=takes
specificationVersion: jobtemplate-2023-09
name: BSDE takes
description: Bakes a shot once for each seed. Each worker needs Blender with BSDE Physics enabled.
parameterDefinitions:
  - name: Shot
    description: The .blend file, whose active scene is baked
    type: PATH
    objectType: FILE
    dataFlow: IN
  - name: Seeds
    description: A range such as 1-20, or 1,4,10-12
    type: STRING
    default: 1-10
  - name: Folder
    description: An existing folder, which gets take_1.blend and so on
    type: PATH
    objectType: DIRECTORY
    dataFlow: OUT
  - name: Blender
    description: Blender's executable on the workers
    type: STRING
    default: blender
steps:
  - name: Bake
    parameterSpace:
      taskParameterDefinitions:
        - name: Seed
          type: INT
          range: "{{Param.Seeds}}"
    script:
      actions:
        onRun:
          command: "{{Param.Blender}}"
          args:
            - --background
            - "{{Param.Shot}}"
            - --command
            - bsde
            - bake
            - --seed
            - "{{Task.Param.Seed}}"
            - --output
            - "{{Param.Folder}}/take_{{Task.Param.Seed}}.blend"

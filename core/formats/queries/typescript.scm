; Read after javascript.scm.
[(abstract_class_declaration) (interface_declaration) (enum_declaration)] @class

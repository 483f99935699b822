; A function literal is a lambda.
[(function_declaration) (method_declaration)] @function
; A type that is declared alone starts at `type`, and one of a group at its name.
((type_declaration (type_spec type: [(struct_type) (interface_type)])) @class
  (#not-match? @class "^type\\s*[(]"))
(type_declaration "(" (type_spec type: [(struct_type) (interface_type)]) @class)
(comment) @comment
[(interpreted_string_literal) (raw_string_literal)] @string

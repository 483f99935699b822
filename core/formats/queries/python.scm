(function_definition) @function
(class_definition) @class
(comment) @comment
(string) @string

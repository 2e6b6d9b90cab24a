{allow_duplicates: true, dependencies: [base], galaxy_info: {author: x}}

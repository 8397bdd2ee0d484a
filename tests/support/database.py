from django.db import connection


def whole_database():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([(cursor.execute(f'SELECT * FROM "{table}"'), cursor.fetchall())[1] for table in tables])
